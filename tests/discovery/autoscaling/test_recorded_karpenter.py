from nodecensus import from_objects
from tests.support.recorded import every_scene


@every_scene("karpenter")
def test_as_many_pods_get_a_node_from_the_same_pools(scene):
    fit, real = from_objects(scene["cluster"]).fit(pod=scene["job"]), scene["karpenter"]
    pools = fit.with_scale_up.pools if fit.with_scale_up else ()
    assert (fit.with_scale_up or fit).placed == real["pods_with_a_node"]
    assert sorted(pool.name for pool in pools) == sorted(real["nodepools"])
