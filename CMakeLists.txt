cmake_minimum_required(VERSION 3.22)
project(emc_gaze)

# colcon does not look below a package.xml, so the messages are built here, unless colcon has built them by themselves.
# They come first because ament keeps one package's state in variables that a subdirectory would inherit.
find_file(separate_messages share/colcon-core/packages/emc_gaze_msgs PATHS ENV AMENT_PREFIX_PATH NO_DEFAULT_PATH NO_CACHE)
if(NOT separate_messages)
  # --symlink-install overrides install(), and a second override would call itself for ever.
  set(AMENT_CMAKE_SYMLINK_INSTALL OFF)
  add_subdirectory(emc_gaze_msgs)
  unset(AMENT_CMAKE_SYMLINK_INSTALL)
endif()

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(emc_gaze)
ament_python_install_package(emc_gaze_ros)

foreach(name tracker camera landmarks estimator calibration smoother web hri debug player)
  install(PROGRAMS emc_gaze_ros/executable DESTINATION lib/${PROJECT_NAME} RENAME ${name})
endforeach()
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY web/ros web/screens DESTINATION share/${PROJECT_NAME}/web)
install(FILES LICENSE NOTICE DESTINATION share/${PROJECT_NAME})

ament_package()
