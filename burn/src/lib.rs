//! byteglot's Transformer on burn, for training and for GPUs.
