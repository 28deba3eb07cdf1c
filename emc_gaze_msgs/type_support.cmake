# Include this after rosidl_default_generators has been found, and before rosidl_generate_interfaces().

option(EMC_GAZE_PYTHON_ONLY "Leave out the messages' C++ code, which is of no use on a ROS without rclcpp" OFF)
if(EMC_GAZE_PYTHON_ONLY)
  list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^[a-z_]+_cpp:")
endif()

# Call this after rosidl_generate_interfaces().
function(tune_type_support)
  # Each generated file spends its time on the same headers. Of Jazzy's, these are known to compile as one.
  if("$ENV{ROS_DISTRO}" STREQUAL jazzy)
    foreach(kind generator_c generator_py typesupport_c typesupport_cpp typesupport_fastrtps_c typesupport_fastrtps_cpp
        typesupport_introspection_c)
      set(target ${PROJECT_NAME}__rosidl_${kind})
      if(TARGET ${target})
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
        # The files that are now one declare the same functions.
        target_compile_options(${target} PRIVATE -Wno-redundant-decls)
      endif()
    endforeach()
    # Not these, which define the same constants.
    get_target_property(descriptions ${PROJECT_NAME}__rosidl_generator_c SOURCES)
    list(FILTER descriptions INCLUDE REGEX "__description\\.c$")
    set_source_files_properties(${descriptions} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()

  # ROS from PyPI exports NumPy's include path, and CMake refuses that for a virtual environment inside the source tree.
  get_property(includes TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  list(FILTER includes EXCLUDE REGEX "/site-packages/numpy/")
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${includes}")
endfunction()
