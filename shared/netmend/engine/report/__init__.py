"""Stage 5: findings, news, follow-ups and hand-backs."""
