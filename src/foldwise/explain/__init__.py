"""Further studies of fitted models: importance, coefficients and external validation."""
