"""From terms and starts to the best network: least squares, information and selection."""
