# ROS from PyPI has neither hri_msgs nor tf2_msgs. The packages in this folder declare the types that we use, with the
# real names and fields, so they talk to nodes that are built on the real ones. Only tools/setup.sh builds them.
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(${dependency} REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/../../emc_gaze_msgs/type_support.cmake)

file(GLOB messages RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES ${dependency})
tune_type_support()

ament_package()
