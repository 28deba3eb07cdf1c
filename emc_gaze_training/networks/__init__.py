"""The networks. Each maps one frame to a `BranchOutput`."""
