// Undoes enter_library.h.

#pragma pop_macro("__CUDACC__")
#pragma pop_macro("__CUDACC_RTC__")
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__CUDA_ARCH_LIST__")
