import oregrade


def test_the_demo_goes_from_frames_to_a_verdict(command, tmp_path):
    status, out, _ = command("demo sorting -o demo")
    assert (status, "Simulated" in out, "Verdict: sort" in out) == (0, True, True)
    rule = oregrade.load(tmp_path / "demo" / "rule.ogc")
    assert rule.manifest.outcome.auc > 0.8
    for line in out.partition("in a browser\n")[2].splitlines():
        assert command(line.strip().removeprefix("oregrade "))[0] == 0
