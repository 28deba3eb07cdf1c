cmake_minimum_required(VERSION 3.22)
project(hri_msgs)
set(dependency std_msgs)
include(../messages.cmake)
