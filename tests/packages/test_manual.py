"""The manual's lists match the source."""

import re

from outside import ROOT, run

# A name is given to the function that reads it, or is in a list that a loop gives to it.
READS = re.compile(
    r"""(?:environment_variable|folders_in_variable|getenv|GetEnvironmentVariable|environ\.get|environ)[(\[]("\w+")
      | for\ \(const\ char\*\ \w+\ :\s*\{([^}]*)\}\)[^;]*(?:environment_variable|in_variable)\(""",
    re.VERBOSE,
)


def sources(*folders):
    names = run("git", "ls-files", "--cached", "--others", "--exclude-standard", *folders, cwd=ROOT).split()
    return [(ROOT / name).read_text() for name in names if (ROOT / name).exists()]


def test_every_environment_variable_is_listed():
    texts = sources("core", "capi", "bindings")
    read = {
        name
        for text in texts
        for found in READS.findall(text)
        for name in re.findall(r"\w+", " ".join(found))
    }
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/reference/environment.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) == read
    # In case one of ours comes to be read in a way that READS does not know.
    header = (ROOT / "capi/include/cubind.h").read_text()
    quoted = {name for text in texts for name in re.findall(r'"(CUBIND_\w+)"', text)}
    assert {name for name in quoted if name not in header} <= read


def test_the_c_reference_names_every_function_and_no_other():
    header = (ROOT / "capi/include/cubind.h").read_text()
    declared = set(re.findall(r"^(?:cubind_status|const char\*) (cubind_\w+)\(", header, re.MULTILINE))
    reference = (ROOT / "docs/reference/c-api.md").read_text().partition("\n## Functions\n")[2]
    assert "cubind_kernel_launch" in declared
    assert set(re.findall(r"`(cubind_\w+)`", reference)) == declared
