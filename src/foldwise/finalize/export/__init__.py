"""A saved model in forms that need nothing of foldwise: a scikit-learn pipeline, and ONNX."""
