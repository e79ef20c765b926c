# Writes FUNCTION(name, "parameters") to OUTPUT for each function in HEADER that returns a status.
file(READ ${HEADER} text)
string(REGEX REPLACE "[ \n]+" " " text "${text}")
string(REGEX MATCHALL "cubind_status cubind_[a-z0-9_]+\\([^)]*\\)" functions "${text}")
list(TRANSFORM functions REPLACE "cubind_status ([a-z0-9_]+)\\((.*)\\)" "FUNCTION(\\1, \"\\2\")\n")
file(WRITE ${OUTPUT} ${functions})
