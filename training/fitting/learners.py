"""What a run trains: a decoder on the frozen encoder's features, or the encoder's upper blocks too."""

from typing import Any

from torch import Tensor, nn

from training.backbones.interface import Backbone, Decoder


class Learner(nn.Module):
    """Its inputs are features. Its state is all that a checkpoint needs of the model."""

    largest_gradient: float | None = None

    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.decoder(inputs)
        return logits

    def loss(self, inputs: Tensor, masks: Tensor) -> Tensor:
        return self.decoder.loss(inputs, masks)

    def parameter_groups(self) -> list[dict[str, Any]]:
        """For the optimiser, each with its `share` of the decoder's learning rate."""
        return [{"params": list(self.decoder.parameters()), "share": 1.0}]

    def warm_up_steps(self, steps: int) -> int:
        return 0


class EncoderLearner(Learner):
    """Its inputs are normalised images, as features that change with every step can't be cached."""

    largest_gradient = 1.0

    def __init__(self, decoder: Decoder, backbone: Backbone) -> None:
        super().__init__(decoder)
        self.backbone = backbone
        self.blocks = backbone.trained.requires_grad_(True)

    def forward(self, inputs: Tensor) -> Tensor:
        return super().forward(self.backbone.encode(inputs))

    def loss(self, inputs: Tensor, masks: Tensor) -> Tensor:
        return super().loss(self.backbone.encode(inputs), masks)

    def parameter_groups(self) -> list[dict[str, Any]]:
        settings = self.backbone.settings
        assert settings.encoder_learning_rate and settings.learning_rate
        share = settings.encoder_learning_rate / settings.learning_rate
        return [*super().parameter_groups(), {"params": list(self.blocks.parameters()), "share": share}]

    def warm_up_steps(self, steps: int) -> int:
        """The first gradients of a decoder that knows nothing would spoil the pretrained blocks."""
        return steps // 10
