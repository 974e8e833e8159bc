//! The natives of `dev.sunda.internal.Residency`.
