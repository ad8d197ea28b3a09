"""The nonlinear convective pulsation solver. `model.Model` is its entry point."""
