cmake_minimum_required(VERSION 3.22)
project(emc_gaze_msgs)

find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs sensor_msgs std_msgs)

# Each generated C++ file spends its time on the same headers. Of Jazzy's, these are known to compile as one.
if("$ENV{ROS_DISTRO}" STREQUAL jazzy)
  foreach(kind c cpp fastrtps_c fastrtps_cpp)
    if(TARGET ${PROJECT_NAME}__rosidl_typesupport_${kind})
      set_target_properties(${PROJECT_NAME}__rosidl_typesupport_${kind} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    endif()
  endforeach()
endif()

# ROS from PyPI exports NumPy's include path, and CMake refuses that for a virtual environment inside the source tree.
get_property(includes TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
list(FILTER includes EXCLUDE REGEX "/site-packages/numpy/")
set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${includes}")

ament_export_dependencies(rosidl_default_runtime)
ament_package()
