"""A faster equivalent of transformers' attention for DeBERTa-v3.

The stock module projects all 512 relative positions and copies them for every row of a batch, which
takes about half of the time on short texts. This one uses only the positions that occur.
"""

from types import MethodType
from typing import Any

import torch
from torch.nn import functional


def replace_attention(model: Any) -> None:
    """Patch each attention module of `model`, if it has the DeBERTa-v3 architecture."""
    config = model.config
    if (
        config.model_type == "deberta-v2"
        and getattr(config, "share_att_key", False)
        and config.relative_attention
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
    ):
        for layer in model.deberta.encoder.layer:
            layer.attention.self.forward = MethodType(_compute_attention, layer.attention.self)


def _compute_attention(
    module: Any,
    hidden_states: torch.Tensor,
    attention_mask: torch.Tensor,
    *_: object,
    relative_pos: torch.Tensor,
    rel_embeddings: torch.Tensor,
    **__: object,
) -> tuple[torch.Tensor, None]:
    def project_heads(linear: Any, states: torch.Tensor) -> torch.Tensor:
        heads: torch.Tensor = linear(states).unflatten(-1, (module.num_attention_heads, -1))
        return heads.transpose(-2, -3)  # (..., head, token, head_size)

    def score_positions(tokens: torch.Tensor, linear: Any, index: torch.Tensor) -> torch.Tensor:
        scores = torch.einsum("bhtd,hpd->bhtp", tokens, project_heads(linear, positions))
        return scores.gather(-1, index.expand(*scores.shape[:3], length))

    length, span = hidden_states.shape[1], module.pos_ebd_size
    start = max(0, span - length + 1)
    positions = rel_embeddings[start : min(2 * span, span + length)]
    index = (relative_pos[0] + span - start).clamp(0, len(positions) - 1)  # (query, key)
    query, key, value = (
        project_heads(linear, hidden_states)
        for linear in (module.query_proj, module.key_proj, module.value_proj)
    )
    scores = query @ key.mT + score_positions(query, module.key_proj, index)
    scores = scores + score_positions(key, module.query_proj, index.T).mT
    scores = scores * (3 * query.shape[-1]) ** -0.5
    weights = scores.masked_fill(attention_mask[:, :, :1] == 0, -torch.inf).softmax(dim=-1)
    weights = functional.dropout(weights, module.dropout.p, module.training)
    return (weights @ value).transpose(1, 2).flatten(2), None
