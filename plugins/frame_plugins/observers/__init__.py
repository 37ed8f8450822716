"""Observers, by name."""

OBSERVERS = {
    "report": "frame_plugins.observers.report:Report",
    "tensorboard": "frame_plugins.observers.tensorboard:TensorBoard",
    "wandb": "frame_plugins.observers.weights_and_biases:WeightsAndBiases",
    "mlflow": "frame_plugins.observers.ml_flow:MLflow",
    "suitability": "frame_plugins.observers.suitability:SuitabilitySummary",
}
