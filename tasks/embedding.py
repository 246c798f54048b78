"""The public names of the MM embedding."""

from mvsum.tasks.solvers.embedding import Embedding, EmbeddingSettings, embed

__all__ = ["Embedding", "EmbeddingSettings", "embed"]
