target_sources(decoders PRIVATE
  counters.c fabric.c findings.c frames.c lids.c link_checks.c managers.c model.c name_map.c
  ports.c rmpp.c route.c silence.c speed_rules.c topology.c transactions.c views.c)
