"""Real transformers models with random weights, small enough to train in seconds."""

from collections import defaultdict
from functools import partial

import torch
from tokenizers.pre_tokenizers import ByteLevel
from transformers import CLIPSegConfig, CLIPSegForImageSegmentation, CLIPTokenizer, Dinov2Config, Dinov2Model

from training.quiet import quiet_libraries

WIDTH = 32
TINY_STEPS = 20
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
        _scale_to_learn_fast(model)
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


class _TheirHead(torch.nn.Module):
    """A decoder under the names of the paper's code, of torch's own layers."""

    def __init__(self):
        super().__init__()
        self.film_mul, self.film_add = torch.nn.Linear(WIDTH, WIDTH), torch.nn.Linear(WIDTH, WIDTH)
        self.reduces = torch.nn.ModuleList(torch.nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.blocks = torch.nn.ModuleList(torch.nn.TransformerEncoderLayer(WIDTH, 1, WIDTH) for _ in range(3))
        self.trans_conv = torch.nn.Sequential(
            torch.nn.Conv2d(WIDTH, WIDTH, 3, padding=1),
            torch.nn.ReLU(),
            torch.nn.ConvTranspose2d(WIDTH, WIDTH // 2, 4, 4),
            torch.nn.ReLU(),
            torch.nn.ConvTranspose2d(WIDTH // 2, 1, 4, 4),
        )


def save_hub_shaped_clipseg(folder):
    """As deep as the hub's checkpoint, with its patches, skips and head, but narrow and random."""
    return save_tiny_clipseg(folder, depth=12, patch_size=16, extract_layers=(3, 6, 9), complex_head=True)


def save_published_checkpoint(path, **extras):
    """A file in the layout of the paper's, which fits `save_hub_shaped_clipseg`. Returns its decoder."""
    with torch.random.fork_rng():
        torch.manual_seed(1)
        head = _TheirHead().eval()
    state = {f"model.{name}": tensor for name, tensor in head.state_dict().items()}
    state["model.clip_model.visual.proj"] = torch.zeros(2, 2)
    arguments = {
        "net": head,
        "optimizer": partial(torch.optim.AdamW, lr=1e-3),
        "seen": defaultdict(dict, a={}),
    }
    torch.save({"epoch": 1999, "state_dict": state, "hyper_parameters": arguments, **extras}, path)
    return head


@torch.no_grad()
def _scale_to_learn_fast(model):
    """The weights stay random, at sizes that let a few steps at the paper's learning rate go a long way."""
    decoder = model.decoder
    # As transformers starts it, a decoder's logits are in the hundreds and it learns nothing.
    for layer in decoder.modules():
        if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d | torch.nn.ConvTranspose2d):
            layer.reset_parameters()
    # Texts of different lengths get large, unrelated embeddings, whose effect is all still to be learned.
    model.clip.text_model.embeddings.position_embedding.weight *= 100
    model.clip.text_projection.weight *= 30
    decoder.film_mul.weight *= 0.01
    decoder.film_add.weight *= 0.01
    # A patch's colour outweighs its place and the prompt's offset.
    model.clip.vision_model.embeddings.patch_embedding.weight *= 5
    decoder.reduces[0].weight *= 10
    if not model.config.use_complex_transposed_convolution:
        # The pixels of a patch start with one answer.
        decoder.transposed_convolution.weight[:] = 0.2 * torch.randn(WIDTH, 1, 1, 1)
