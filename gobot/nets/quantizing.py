"""Calibrates an exported graph for int8."""

from typing import Any

from gobot.engine.evaluator import NetInput
from gobot.nets.libraries import cpu_sums_int8_widely, import_openvino

_LEAST_WEIGHTS = 2048
"""The small layers of the heads cost next to nothing, and their errors would go straight into the outputs."""
_SMOOTHING = 0.5
"""How much of the unevenness between a layer's input channels is moved into its weights."""


def quantized(graph: Any, samples: list[NetInput]) -> Any:
    import_openvino()
    import nncf
    from nncf.quantization import advanced_parameters as advanced
    from nncf.quantization.range_estimator import RangeEstimatorParametersSet

    rows = [each.rows(row, row + 1)._asdict() for each in samples for row in range(len(each.values))]
    spared = [node.get_friendly_name() for node in graph.get_ops() if not _is_heavy(node)]
    return nncf.quantize(
        graph,
        nncf.Dataset(rows),
        preset=nncf.QuantizationPreset.MIXED,
        subset_size=len(rows),
        model_type=nncf.ModelType.TRANSFORMER,  # The one type for which it smooths.
        ignored_scope=nncf.IgnoredScope(names=spared, types=["Multiply"], validate=False),
        advanced_parameters=advanced.AdvancedQuantizationParameters(
            overflow_fix=advanced.OverflowFix.DISABLE if cpu_sums_int8_widely() else advanced.OverflowFix.ENABLE,
            smooth_quant_alphas=advanced.AdvancedSmoothQuantParameters(convolution=_SMOOTHING, matmul=_SMOOTHING),
            # By default it clips rare peaks, which are the very features that the value head pools.
            activations_range_estimator_params=RangeEstimatorParametersSet.MINMAX,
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
