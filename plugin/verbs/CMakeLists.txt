target_sources(decoders PRIVATE
  explain.c explain_address.c explain_events.c explain_memory.c explain_qp.c explain_sizes.c
  names.c objects.c places.c present.c qp_rules.c track.c)
