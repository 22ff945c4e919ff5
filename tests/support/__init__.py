"""What the whole-cluster tests share: daemons in a scratch folder, and a Hadoop RPC client."""
