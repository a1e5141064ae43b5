import time

from askew.reporting.progress import Display


def test_a_log_hears_of_a_step_that_takes_long(monkeypatch, capsys):
    monkeypatch.setattr("askew.reporting.progress.LOG_EVERY", 0.01)
    display, heard = Display(shown=True), ""
    with display:
        display.begin("profiles", 3, 10)
        with display.busy("Measuring"):
            for _ in range(1000):
                heard += capsys.readouterr().err
                if "Measuring..." in heard and "profiles: 3/10" in heard:
                    break
                time.sleep(0.01)
    assert {"Measuring...", "profiles: 3/10"} <= set(heard.splitlines())
