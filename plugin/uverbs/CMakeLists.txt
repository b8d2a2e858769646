target_sources(decoders PRIVATE
  address.c catalog.c cm.c cm_address.c cm_event.c context.c counters.c cq.c decoding.c device.c
  drivers/bnxt_re.c drivers/efa.c drivers/mlx4.c drivers/mlx5.c drivers/mlx5_device.c
  drivers/mlx5_devx.c drivers/mlx5_methods.c drivers/mlx5_opcodes.c event.c flow.c gid.c info.c
  ioctl.c memory.c names.c payload.c port.c qp.c qp_attr.c srq.c uverbs.c work.c wq.c write.c)
