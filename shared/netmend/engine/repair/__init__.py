"""Stage 4: the lease, the journal, the write and the read that confirms it. The only writer to a cloud."""
