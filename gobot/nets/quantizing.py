"""Calibrates an exported graph for int8."""

from typing import Any

from gobot.engine.evaluator import NetInput
from gobot.nets.libraries import cpu_sums_int8_widely, import_openvino

_LEAST_WEIGHTS = 2048
"""The small layers of the heads cost next to nothing, and their errors would go straight into the outputs."""


def quantized(graph: Any, samples: list[NetInput]) -> Any:
    import_openvino()
    import nncf
    from nncf.quantization.advanced_parameters import AdvancedQuantizationParameters, OverflowFix

    rows = [each.rows(row, row + 1)._asdict() for each in samples for row in range(len(each.values))]
    spared = [node.get_friendly_name() for node in graph.get_ops() if not _is_heavy(node)]
    return nncf.quantize(
        graph,
        nncf.Dataset(rows),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(rows),
        ignored_scope=nncf.IgnoredScope(names=spared, validate=False),
        advanced_parameters=AdvancedQuantizationParameters(
            overflow_fix=OverflowFix.DISABLE if cpu_sums_int8_widely() else OverflowFix.ENABLE,
            disable_bias_correction=True,
        ),
    )


def _is_heavy(node: Any) -> bool:
    """Whether it applies many weights at every point. A graph's own inputs and constants are not for sparing."""
    kind = node.get_type_name()
    if kind not in ("Convolution", "MatMul"):
        return kind in ("Parameter", "Constant", "Result")
    weights, per_point = node.input_value(1).get_node(), len(node.get_output_partial_shape(0)) > 2
    return weights.get_type_name() == "Constant" and per_point and weights.get_data().size >= _LEAST_WEIGHTS
