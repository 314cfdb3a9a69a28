from nodecensus import from_objects
from tests.support.recorded import every_scene


@every_scene("kueue")
def test_the_same_state_flavors_and_victims(scene):
    fit, real = from_objects(scene["cluster"]).fit(pod=scene["job"]), scene["kueue"]
    assert fit.queue.state in real["state"]
    if fit.queue.state == "admitted":
        assert fit.queue.flavors == {"main": real["flavors"]}
        assert sorted(job.split("/")[2] for job in fit.queue.preempts) == sorted(real["preempted"])
    if fit.queue.state in ("waits", "never"):
        assert (fit.verdict, fit.placed) == ("no", 0)
    assert fit.placed == real.get("bound", fit.placed)
