<!--
  A UR5e, from the Denavit-Hartenberg lengths, link masses and joint torques that Universal Robots
  publishes. Each joint turns about its own z axis. The capsules and servo gains are our estimates.
-->
<mujoco model="ur5e">
  <compiler angle="degree"/>
  <option timestep="0.002" integrator="implicitfast"/>

  <default>
    <joint axis="0 0 1" range="-360 360" armature="0.1"/>
    <geom type="capsule"/>
    <position kp="20000" kv="600" forcerange="-150 150"/>
    <default class="wrist">
      <position kp="2000" kv="60" forcerange="-28 28"/>
    </default>
  </default>

  <worldbody>
    <geom name="table" type="plane" size="1.5 1.5 0.1"/>
    <body name="base">
      <geom name="base" fromto="0 0 0  0 0 0.025" size="0.075"/>
      <!-- The real controller carries the links' weight, as gravcomp does. -->
      <body name="shoulder_pan" pos="0 0 0.1625" gravcomp="1">
        <joint name="shoulder_pan"/>
        <geom name="shoulder_pan" fromto="0 0 -0.04  0 0 0" size="0.06" mass="3.761"/>
        <body name="shoulder_lift" euler="90 0 0" gravcomp="1">
          <joint name="shoulder_lift"/>
          <geom name="shoulder_lift" fromto="0 0 0.138  -0.425 0 0.138" size="0.054" mass="8.058"/>
          <body name="elbow" pos="-0.425 0 0" gravcomp="1">
            <joint name="elbow" range="-180 180"/>
            <geom name="elbow" fromto="0 0 0.007  -0.3922 0 0.007" size="0.04" mass="2.846"/>
            <body name="wrist_1" pos="-0.3922 0 0" gravcomp="1">
              <joint name="wrist_1"/>
              <geom name="wrist_1" fromto="0 0 0.06  0 0 0.1333" size="0.04" mass="1.37"/>
              <body name="wrist_2" pos="0 0 0.1333" euler="90 0 0" gravcomp="1">
                <joint name="wrist_2"/>
                <geom name="wrist_2" fromto="0 0 0.05  0 0 0.0997" size="0.04" mass="1.3"/>
                <body name="wrist_3" pos="0 0 0.0997" euler="-90 0 0" gravcomp="1">
                  <joint name="wrist_3"/>
                  <geom name="wrist_3" fromto="0 0 0.04  0 0 0.0676" size="0.032" mass="0.365"/>
                  <body name="tool" pos="0 0 0.0996"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <contact>
    <exclude body1="base" body2="shoulder_pan"/>
  </contact>

  <actuator>
    <position joint="shoulder_pan"/>
    <position joint="shoulder_lift"/>
    <position joint="elbow"/>
    <position joint="wrist_1" class="wrist"/>
    <position joint="wrist_2" class="wrist"/>
    <position joint="wrist_3" class="wrist"/>
  </actuator>
</mujoco>
