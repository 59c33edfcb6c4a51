# Live settings for: go run . -settings settings.yaml
# Save a change while it runs, and the status page shows it.
clients:
  shop.Inventory:
    timeout: 150ms total=400ms
    methods:
      Reserve:
        retry: off
pools:
  inventory: size=12 queue=2
