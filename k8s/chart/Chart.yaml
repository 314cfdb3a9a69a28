apiVersion: v2
name: nodecensus
description: Labels nodes from their accelerator capacity, and reports their inventory
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0" # For ValidatingAdmissionPolicy.
