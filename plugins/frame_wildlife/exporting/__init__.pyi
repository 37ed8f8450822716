from .embeddings import write_embeddings as write_embeddings
from .int8 import in_int8 as in_int8
from .onnx_graph import write_onnx as write_onnx
