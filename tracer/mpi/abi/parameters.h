// The type of each parameter name in table.def. COUNT and DISPLACEMENT widen in the large-count variants.
#ifndef REEF_MPI_PARAMETERS_H
#define REEF_MPI_PARAMETERS_H

#define DECLARE(name) TYPE_OF_##name name

#define TYPE_OF_access_mode int
#define TYPE_OF_assertion int
#define TYPE_OF_atomic int
#define TYPE_OF_color int
#define TYPE_OF_descriptor int
#define TYPE_OF_dest int
#define TYPE_OF_errorcode int
#define TYPE_OF_high int
#define TYPE_OF_indegree int
#define TYPE_OF_key int
#define TYPE_OF_last_partition int
#define TYPE_OF_leader int
#define TYPE_OF_length int
#define TYPE_OF_level int
#define TYPE_OF_lock_type int
#define TYPE_OF_nothing int
#define TYPE_OF_outdegree int
#define TYPE_OF_partition int
#define TYPE_OF_partitions int
#define TYPE_OF_recvtag int
#define TYPE_OF_remote_leader int
#define TYPE_OF_reorder int
#define TYPE_OF_required int
#define TYPE_OF_root int
#define TYPE_OF_sendtag int
#define TYPE_OF_source int
#define TYPE_OF_tag int
#define TYPE_OF_whence int
#define TYPE_OF_argc int *
#define TYPE_OF_errorcodes int *
#define TYPE_OF_flag int *
#define TYPE_OF_index int *
#define TYPE_OF_indices int *
#define TYPE_OF_outcount int *
#define TYPE_OF_partition_list int *
#define TYPE_OF_provided int *
#define TYPE_OF_size_out int *
#define TYPE_OF_degrees const int *
#define TYPE_OF_destinations const int *
#define TYPE_OF_dims const int *
#define TYPE_OF_periods const int *
#define TYPE_OF_source_weights const int *
#define TYPE_OF_sources const int *
#define TYPE_OF_weights const int *
#define TYPE_OF_count COUNT
#define TYPE_OF_recvcount COUNT
#define TYPE_OF_sendcount COUNT
#define TYPE_OF_target_count COUNT
#define TYPE_OF_recvcounts const COUNT *
#define TYPE_OF_sendcounts const COUNT *
#define TYPE_OF_unit DISPLACEMENT
#define TYPE_OF_rdispls const DISPLACEMENT *
#define TYPE_OF_sdispls const DISPLACEMENT *
#define TYPE_OF_comparebuf const void *
#define TYPE_OF_sendbuf const void *
#define TYPE_OF_partitioned_buf void *
#define TYPE_OF_recvbuf void *
#define TYPE_OF_name const char *
#define TYPE_OF_arguments char **
#define TYPE_OF_commands char **
#define TYPE_OF_argv char ***
#define TYPE_OF_displacement MPI_Aint
#define TYPE_OF_extent MPI_Aint
#define TYPE_OF_recv_offsets const MPI_Aint *
#define TYPE_OF_send_offsets const MPI_Aint *
#define TYPE_OF_large_count MPI_Count
#define TYPE_OF_offset MPI_Offset
#define TYPE_OF_comm MPI_Comm
#define TYPE_OF_peer_comm MPI_Comm
#define TYPE_OF_newcomm MPI_Comm *
#define TYPE_OF_recvtype MPI_Datatype
#define TYPE_OF_sendtype MPI_Datatype
#define TYPE_OF_target_type MPI_Datatype
#define TYPE_OF_type MPI_Datatype
#define TYPE_OF_recvtypes const MPI_Datatype *
#define TYPE_OF_sendtypes const MPI_Datatype *
#define TYPE_OF_errhandler MPI_Errhandler
#define TYPE_OF_file MPI_File
#define TYPE_OF_newfile MPI_File *
#define TYPE_OF_group MPI_Group
#define TYPE_OF_remote_group MPI_Group
#define TYPE_OF_info MPI_Info
#define TYPE_OF_infos const MPI_Info *
#define TYPE_OF_message MPI_Message *
#define TYPE_OF_op MPI_Op
#define TYPE_OF_live_request MPI_Request
#define TYPE_OF_request MPI_Request *
#define TYPE_OF_requests MPI_Request *
#define TYPE_OF_session SESSION *
#define TYPE_OF_status MPI_Status *
#define TYPE_OF_statuses MPI_Status *
#define TYPE_OF_win MPI_Win
#define TYPE_OF_newwin MPI_Win *

#endif
