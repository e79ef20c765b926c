"""The end of a process, or only of its main thread, while another thread compiles."""


def test_a_daemon_threads_compile_leaves_no_folder(python, tmp_path):
    script = """
        import os, threading, cubind

        def work():
            while True:
                try:
                    cubind.compile("__global__ void k(float* p) { *p = sinf(p[1]); }", ["host"])
                except cubind.UnavailableError:
                    return

        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        folder = os.environ["TMPDIR"]
        # The host compiler has two folders in use.
        while worker.is_alive() and sum(name.startswith("cubind-") for name in os.listdir(folder)) < 2:
            pass
        print(worker.is_alive())
    """
    folder = tmp_path / "temporary"
    folder.mkdir()
    result = python(script, TMPDIR=str(folder), CUBIND_CACHE_DIR="off")
    assert (result.returncode, result.stdout, result.stderr) == (0, "True\n", "")
    assert not list(folder.iterdir())


def test_other_threads_can_compile_after_the_main_one_has_ended(python):
    script = """
        import ctypes, os, threading, cubind

        libc = ctypes.CDLL(None)
        main = ctypes.c_ulong(threading.get_ident())

        def work():
            try:
                libc.pthread_join(main, None)
                cubind.compile("__global__ void k() {}", ["sm_90"])
                print("compiled", flush=True)
            finally:
                os._exit(0)

        threading.Thread(target=work).start()
        libc.pthread_exit(None)
    """
    assert python(script, CUBIND_CACHE_DIR="off").stdout == "compiled\n"
