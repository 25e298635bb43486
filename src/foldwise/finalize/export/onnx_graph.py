"""Writing an ONNX graph, one operator at a time."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, compose, helper, numpy_helper

OPSETS = {"": 15, "ai.onnx.ml": 2}  # onnxmltools writes no later ones
_IR_VERSION = 8


class Graph:
    """A value is known by its name. Any other operand becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._opsets = dict(OPSETS)

    def input(self, name: str, is_text: bool) -> str:
        """A vector with a value per row. Returns it as a matrix of one column."""
        kind = TensorProto.STRING if is_text else TensorProto.DOUBLE
        self._inputs.append(helper.make_tensor_value_info(name, kind, ["rows"]))
        return self.op("Reshape", name, [-1, 1])

    def output(self, name: str, value: str, dtype: Any, *width: int) -> None:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        shaped = self.op("Reshape", value, [-1, *width])
        self._nodes.append(helper.make_node("Identity", [shaped], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, kind, ["rows", *width]))

    def op(self, operator: str, *operands: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        result = f"/{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def cast(self, value: str, dtype: Any) -> str:
        return self.op("Cast", value, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def take(self, value: str, columns: Any) -> str:
        return self.op("Gather", value, np.asarray(columns, np.int64), axis=1)

    def side_by_side(self, *values: str) -> str:
        return self.op("Concat", *values, axis=1)

    def embed(self, model: onnx.ModelProto, value: str) -> list[str]:
        """Feed the value to a converted estimator, and return its outputs."""
        graph = compose.add_prefix_graph(model.graph, f"/part_{len(self._nodes)}/")
        self._nodes += [helper.make_node("Identity", [value], [graph.input[0].name]), *graph.node]
        self._constants += graph.initializer
        self._opsets = {each.domain: each.version for each in model.opset_import} | self._opsets
        return [output.name for output in graph.output]

    def serialized(self, name: str) -> bytes:
        graph = helper.make_graph(self._nodes, name, self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid(*pair) for pair in self._opsets.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return model.SerializeToString()

    def _constant(self, value: Any) -> str:
        name = f"/constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
