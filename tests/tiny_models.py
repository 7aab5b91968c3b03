"""Real transformers models with random weights, small enough to train in seconds."""

import torch
from tokenizers.pre_tokenizers import ByteLevel
from transformers import CLIPSegConfig, CLIPSegForImageSegmentation, CLIPTokenizer, Dinov2Config, Dinov2Model

from training.quiet import quiet_libraries

WIDTH = 32
TINY_STEPS = 40
"""Enough for either model to learn classes that differ in colour."""


def save_tiny_clipseg(folder, seed=0, depth=1, patch_size=4, extract_layers=(0,), complex_head=False):
    """A CLIPSeg with its tokenizer, for `backbone=str(folder)`."""
    letters = sorted(ByteLevel.alphabet())
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    tower = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 1}
    ends = {"bos_token_id": 512, "eos_token_id": 513, "pad_token_id": 513}
    config = CLIPSegConfig(
        text_config={**tower, **ends, "num_hidden_layers": 1, "vocab_size": len(tokens)},
        vision_config={
            **tower,
            "num_hidden_layers": depth,
            "patch_size": patch_size,
            "image_size": 14 * patch_size,
        },
        projection_dim=WIDTH,
        extract_layers=list(extract_layers),
        reduce_dim=WIDTH,
        decoder_num_attention_heads=1,
        decoder_intermediate_size=WIDTH,
        use_complex_transposed_convolution=complex_head,
    )
    with torch.random.fork_rng(), quiet_libraries():
        torch.manual_seed(seed)
        model = CLIPSegForImageSegmentation(config)
        # As transformers starts it, a decoder's logits are in the hundreds and it learns nothing.
        for layer in model.decoder.modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d | torch.nn.ConvTranspose2d):
                layer.reset_parameters()
        model.save_pretrained(folder)
        CLIPTokenizer(vocab={token: index for index, token in enumerate(tokens)}, merges=[]).save_pretrained(
            folder
        )
    return folder


def save_tiny_dinov2(folder, seed=0):
    config = Dinov2Config(
        hidden_size=WIDTH, num_hidden_layers=4, num_attention_heads=1, patch_size=4, image_size=32
    )
    with torch.random.fork_rng(), quiet_libraries():
        torch.manual_seed(seed)
        Dinov2Model(config).save_pretrained(folder)
    return folder
