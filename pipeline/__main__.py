"""The program's entry. It imports next to nothing before it is ready for Ctrl-C."""

import signal
import sys

INTERRUPTED = 130


def main() -> None:
    interruptions: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        interruptions.append(number)
        raise KeyboardInterrupt

    def unraisable(report: "sys.UnraisableHookArgs") -> None:
        """Python prints and drops an error in a finalizer, and every import runs one."""
        if report.exc_type is not KeyboardInterrupt:
            return sys.__unraisablehook__(report)
        import threading

        def repeat() -> None:
            if sys.platform == "win32":
                signal.raise_signal(signal.SIGINT)
            else:  # a signal to the timer's own thread would not wake the main one from a wait
                signal.pthread_kill(main_thread, signal.SIGINT)

        main_thread = threading.main_thread().ident or 0
        return threading.Timer(0.01, repeat).start()

    handles = signal.getsignal(signal.SIGINT) is signal.default_int_handler  # a shell may have it ignored
    try:
        if handles:
            signal.signal(signal.SIGINT, interrupt)
            sys.unraisablehook = unraisable
        from mvsum.cli import main as cli

        cli.main()
    except (KeyboardInterrupt, Exception):  # a library that is being imported turns it into another error
        if not interruptions:
            raise
        print("mvsum: interrupted; the same command takes up where this one stopped", file=sys.stderr)
        sys.exit(INTERRUPTED)
    finally:
        if handles:
            signal.signal(signal.SIGINT, signal.SIG_DFL)


if __name__ == "__main__":
    main()
