//! Fitting capsules to a skinned character.
