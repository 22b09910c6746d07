"""Pictures of fits, designs, sweeps and studies."""
