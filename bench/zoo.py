"""One small, randomly initialised model from each of many families."""

from collections.abc import Callable
from functools import partial
from typing import Any

import timm
import torch
import torchvision
import transformers
from models import Case, calibrate

# fmt: off
TORCHVISION = {
    "alexnet": 96, "convnext_tiny": 64, "densenet121": 64, "efficientnet_b0": 96,
    "efficientnet_v2_s": 96, "googlenet": 96, "inception_v3": 139, "maxvit_t": 224,
    "mnasnet0_5": 96, "mobilenet_v2": 96, "mobilenet_v3_small": 96, "regnet_y_400mf": 96,
    "resnet18": 64, "resnext50_32x4d": 96, "shufflenet_v2_x0_5": 96, "squeezenet1_1": 64,
    "swin_t": 64, "swin_v2_t": 64, "vgg11_bn": 64, "vit_b_32": 224, "wide_resnet50_2": 96,
}
SEGMENTATION = ["deeplabv3_mobilenet_v3_large", "fcn_resnet50", "lraspp_mobilenet_v3_large"]
VIDEO = {
    "r3d_18": (4, 48), "mc3_18": (4, 48), "r2plus1d_18": (4, 48), "s3d": (16, 224),
    "swin3d_t": (4, 56), "mvit_v2_s": (16, 224),
}
DETECTION = [
    "fasterrcnn_mobilenet_v3_large_fpn", "maskrcnn_resnet50_fpn", "keypointrcnn_resnet50_fpn",
    "retinanet_resnet50_fpn", "fcos_resnet50_fpn", "ssd300_vgg16", "ssdlite320_mobilenet_v3_large",
]
TIMM = [
    "cait_xxs24_224", "coat_lite_tiny", "coatnet_pico_rw_224", "convit_tiny", "convnextv2_atto",
    "crossvit_tiny_240", "cs3darknet_s", "davit_tiny", "deit_tiny_distilled_patch16_224",
    "dla46_c", "dpn48b", "eca_nfnet_l0", "edgenext_xx_small", "efficientformerv2_s0",
    "efficientvit_b0", "eva02_tiny_patch14_224", "fastvit_t8", "ghostnetv2_100", "halonet26t",
    "hrnet_w18_small", "inception_next_atto", "lambda_resnet26t", "levit_128s", "mixnet_s",
    "mobilenetv4_conv_small", "mobilevitv2_050", "pit_ti_224", "poolformer_s12", "pvt_v2_b0",
    "repvit_m0_9", "resmlp_12_224", "resnest14d", "skresnet18", "tf_efficientnet_lite0",
    "tiny_vit_5m_224", "volo_d1_224", "xcit_nano_12_p16_224",
]
# fmt: on


class Flat(torch.nn.Module):
    """Gives a Hugging Face model positional inputs, and a tuple of the named results."""

    def __init__(self, model: torch.nn.Module, names: list[str], results: list[str]) -> None:
        super().__init__()
        self.model, self.names, self.results = model, names, results

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        output = self.model(**dict(zip(self.names, inputs, strict=True)))
        return tuple(output[name] for name in self.results)


class GraphNetwork(torch.nn.Module):
    """Attention over the edges that reach each node."""

    def __init__(self) -> None:
        super().__init__()
        self.project = torch.nn.Linear(16, 16)

    def forward(self, nodes: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
        source, target = edges[0], edges[1]
        messages = self.project(nodes)[source]
        scores = (messages * nodes[target]).sum(1)
        empty = nodes.new_zeros(nodes.size(0))
        largest = empty.scatter_reduce(0, target, scores, "amax", include_self=False)
        weights = (scores - largest[target]).exp()
        weights = weights / empty.scatter_add(0, target, weights)[target]
        return nodes.index_add(0, target, messages * weights[:, None])


class Recommender(torch.nn.Module):
    """DLRM: products between bags of embeddings and dense features."""

    def __init__(self) -> None:
        super().__init__()
        self.bags = torch.nn.ModuleList(torch.nn.EmbeddingBag(50, 8) for _ in range(3))
        self.bottom = torch.nn.Linear(13, 8)
        self.top = torch.nn.Linear(8 + 6, 1)

    def forward(self, dense: torch.Tensor, ids: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
        features = [self.bottom(dense).relu()]
        for index, bag in enumerate(self.bags):
            features.append(bag(ids[index], starts))
        stacked = torch.stack(features, 1)
        pairs = torch.tril_indices(4, 4, -1)
        products = (stacked @ stacked.mT)[:, pairs[0], pairs[1]]
        return self.top(torch.cat([features[0], products], 1)).sigmoid()


def graph_network() -> Case:
    return Case(GraphNetwork().eval(), (torch.randn(20, 16), torch.randint(20, (2, 60))))


def recommender() -> Case:
    inputs = torch.randn(3, 13), torch.randint(50, (3, 9)), torch.tensor([0, 4, 4])
    return Case(Recommender().eval(), inputs)


def optical_flow() -> Case:
    module = torchvision.models.optical_flow.raft_small()
    return Case(module.eval(), (torch.randn(1, 3, 128, 128), torch.randn(1, 3, 128, 128)))


def prepared(module: torch.nn.Module, shape: tuple[int, ...]) -> Case:
    # A layer that starts at zero would hide all that comes before it.
    for parameter in module.parameters():
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=0.02)
    calibrate(module, shape)
    return Case(module.eval(), (torch.randn(shape),))


def from_torchvision(name: str, shape: tuple[int, ...], **options: Any) -> Case:
    return prepared(torchvision.models.get_model(name, num_classes=10, **options), shape)


def from_timm(name: str) -> Case:
    module: Any = timm.create_model(name, num_classes=10)
    return prepared(module, (1, *module.pretrained_cfg["input_size"]))


def detector(name: str) -> Case:
    options: dict[str, Any] = {"score_thresh": 0.0}
    if "ssd" not in name:
        options |= {"min_size": 128, "max_size": 160}
    if "rcnn" in name:
        options |= {"rpn_post_nms_top_n_test": 20, "box_detections_per_img": 5}
    else:
        options |= {"topk_candidates": 20, "detections_per_img": 5}
    module = torchvision.models.get_model(name, num_classes=3, weights_backbone=None, **options)
    calibrate(module.backbone, (1, 3, 160, 160))
    return Case(module.eval(), ([torch.rand(3, 120, 150)],))


def from_transformers(
    kind: str, config: dict[str, Any], inputs: list[str], results: list[str]
) -> Case:
    model_class = getattr(transformers, kind)
    model = model_class(model_class.config_class(**config, use_cache=False))
    examples = {
        "input_ids": torch.randint(3, 200, (2, 12)),
        "attention_mask": (torch.arange(12) < torch.tensor([[12], [9]])).long(),
        "decoder_input_ids": torch.randint(3, 200, (2, 5)),
        "pixel_values": torch.randn(2, 3, 64, 64),
        "input_features": torch.randn(2, 80, 60),
        "input_values": torch.randn(2, 4000),
    }
    return Case(Flat(model, inputs, results).eval(), tuple(examples[name] for name in inputs))


def transformers_families() -> dict[str, Callable[[], Case]]:
    small = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    text = small | {"intermediate_size": 96, "vocab_size": 200, "pad_token_id": 0}
    text |= {"bos_token_id": 1, "eos_token_id": 2}
    grouped = text | {"num_key_value_heads": 2, "head_dim": 16}
    picture = small | {"intermediate_size": 96, "image_size": 64, "patch_size": 16}
    halves = {"layers": 2, "attention_heads": 4, "ffn_dim": 96}
    both = {f"{half}_{key}": n for half in ("encoder", "decoder") for key, n in halves.items()}
    both |= {"d_model": 64, "vocab_size": 200, "pad_token_id": 0, "decoder_start_token_id": 1}
    backbone = transformers.ResNetConfig(
        depths=[1] * 4, hidden_sizes=[16, 32, 48, 64], out_features=["stage4"]
    )
    pyramid = transformers.ResNetConfig(
        depths=[1] * 4, hidden_sizes=[16, 32, 48, 64], out_indices=[1, 2, 3, 4]
    )
    latent = {"kv_lora_rank": 16, "q_lora_rank": 16, "qk_nope_head_dim": 16, "v_head_dim": 16}
    routed = {"n_routed_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
    routed |= {"n_group": 2, "topk_group": 1, "first_k_dense_replace": 1}
    masks = {"hidden_dim": 64, "feature_size": 64, "mask_feature_size": 64, "num_queries": 7}
    masks |= {"encoder_layers": 2, "decoder_layers": 3, "dim_feedforward": 96}
    ids, pixels = ["input_ids", "attention_mask"], ["pixel_values"]
    pair, states, logits = [*ids, "decoder_input_ids"], ["last_hidden_state"], ["logits"]
    # fmt: off
    families: dict[str, tuple[str, dict[str, Any], list[str], list[str]]] = {
        "bert": ("BertModel", text, ids, [*states, "pooler_output"]),
        "roberta": ("RobertaModel", text, ids, states),
        "distilbert": ("DistilBertModel", text, ids, states),
        "deberta_v2": ("DebertaV2Model", text | {"relative_attention": True,
                       "position_buckets": 8, "pos_att_type": ["p2c", "c2p"]}, ids, states),
        "mpnet": ("MPNetModel", text, ids, states),
        "modernbert": ("ModernBertModel", text | {"local_attention": 4}, ids, states),
        "gpt2": ("GPT2LMHeadModel", text, ids, logits),
        "gpt_neox": ("GPTNeoXForCausalLM", text, ids, logits),
        "bloom": ("BloomForCausalLM", text, ids, logits),
        "llama": ("LlamaForCausalLM", grouped, ids, logits),
        "qwen3": ("Qwen3ForCausalLM", grouped, ids, logits),
        "gemma2": ("Gemma2ForCausalLM", grouped | {"sliding_window": 4}, ids, logits),
        "mamba": ("MambaForCausalLM", text, ids[:1], logits),
        "t5": ("T5ForConditionalGeneration", text | {"d_ff": 96, "d_kv": 16}, pair, logits),
        "bart": ("BartForConditionalGeneration", both, pair, logits),
        "whisper": ("WhisperForConditionalGeneration", both | {"max_source_positions": 30},
                    ["input_features", "decoder_input_ids"], logits),
        "wav2vec2": ("Wav2Vec2ForCTC", text | {"conv_dim": [32] * 7}, ["input_values"], logits),
        "clip": ("CLIPModel", {"text_config": text, "vision_config": picture}, ids + pixels,
                 ["logits_per_image", "text_embeds"]),
        "dinov2": ("Dinov2Model", picture | {"image_size": 96}, pixels, states),
        "segformer": ("SegformerForSemanticSegmentation", {}, pixels, logits),
        "detr": ("DetrForObjectDetection", both | {"backbone_config": backbone, "num_queries": 7},
                 pixels, [*logits, "pred_boxes"]),
        "mixtral": ("MixtralForCausalLM", grouped, ids, logits),
        "deepseek_v3": ("DeepseekV3ForCausalLM",
                        text | latent | routed | {"num_key_value_heads": 4}, ids, logits),
        "mamba2": ("Mamba2ForCausalLM", text | {"num_heads": 8, "head_dim": 16, "n_groups": 2,
                   "state_size": 8, "chunk_size": 8}, ids[:1], logits),
        "fnet": ("FNetModel", text, ids[:1], states),
        "wavlm": ("WavLMModel", text | {"conv_dim": [32] * 7}, ["input_values"], states),
        "vits": ("VitsModel", text | {"upsample_initial_channel": 32, "flow_size": 16,
                 "noise_scale": 0.0, "noise_scale_duration": 0.0}, ids, ["waveform"]),
        "mask2former": ("Mask2FormerForUniversalSegmentation", masks | {"backbone_config": pyramid},
                        pixels, ["class_queries_logits", "masks_queries_logits"]),
    }
    # fmt: on
    return {name: partial(from_transformers, *family) for name, family in families.items()}


def families() -> dict[str, Callable[[], Case]]:
    """The keys are "library/model"."""
    vision: dict[str, Callable[[], Case]] = {}
    for name, size in TORCHVISION.items():
        vision[name] = partial(from_torchvision, name, (1, 3, size, size))
    for name in SEGMENTATION:
        vision[name] = partial(from_torchvision, name, (1, 3, 96, 96), weights_backbone=None)
    for name, (frames, size) in VIDEO.items():
        vision[name] = partial(from_torchvision, name, (1, 3, frames, size, size))
    vision["raft_small"] = optical_flow
    libraries: dict[str, dict[str, Callable[[], Case]]] = {
        "torchvision": vision | {name: partial(detector, name) for name in DETECTION},
        "timm": {name: partial(from_timm, name) for name in TIMM},
        "transformers": transformers_families(),
        "torch": {"graph_network": graph_network, "recommender": recommender},
    }
    return {
        f"{library}/{name}": build
        for library, models in libraries.items()
        for name, build in models.items()
    }
