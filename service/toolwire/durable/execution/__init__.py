"""What carries durable runs out. DBOS records their steps, and moves them between replicas."""
