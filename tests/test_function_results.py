"""A KRM function's results, as the functions specification shapes them."""

from test_resource_list import resource_list

from support import Filtered, k8s, sizes, workload


def test_a_result_names_its_object_and_its_field():
    [answer] = Filtered(resource_list(None, workload(resources=sizes("1GB")))).objects
    [result] = answer["results"]
    reference = {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "shop", "name": "app"}
    assert result["resourceRef"] == reference
    assert result["field"] == {"path": "spec.template.spec.resources.requests.cpu"}


def test_a_config_map_with_data_is_not_silently_ignored():
    for data, codes in (({"mode": "none"}, ["foreign-function-config"]), ({}, [])):
        assert Filtered(resource_list(k8s("v1", "ConfigMap", data=data), workload())).codes == codes
