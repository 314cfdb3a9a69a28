"""What is out of order on the nodes: drivers, device plugins, kubelets and stuck pods."""
