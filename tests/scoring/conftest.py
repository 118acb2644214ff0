import model_fixtures
import pytest


@pytest.fixture(scope="session")
def tiny_deberta(tmp_path_factory):
    """An entailment model with the DeBERTa-v3 architecture and seeded random weights."""
    from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

    tokenizer = model_fixtures._create_tokenizer(accepts_pairs=True)
    config = DebertaV2Config(
        vocab_size=len(tokenizer),
        hidden_size=32,
        pooler_hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.2,
        relative_attention=True,
        share_att_key=True,
        position_biased_input=False,
        position_buckets=16,
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
        pad_token_id=1,
        id2label={0: "entailment", 1: "not_entailment"},
    )
    directory = tmp_path_factory.mktemp("models") / "tiny-deberta"
    return model_fixtures._save_model(
        DebertaV2ForSequenceClassification, config, tokenizer, directory
    )
