<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 4,096 hosts of one rank, each with a 100 Gbit/s full-duplex link to a switch that never blocks. -->
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-4095" speed="1Gf" bw="100Gbps" lat="1us"
           sharing_policy="SPLITDUPLEX"/>
</platform>
