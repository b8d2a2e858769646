target_sources(decoders PRIVATE
  classes.c derived.c ibmad.c info_column.c node.c notice.c perf.c port_info.c sa.c sa_records.c
  smp.c smp_tables.c umad.c wire.c)
