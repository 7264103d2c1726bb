#!/bin/sh
# A worker with no robot. The payload in a command says how it behaves.
running=null rest=true tool=0,0,0.9 grip=open deaf=
joints=
for joint in shoulder_pan shoulder_lift elbow wrist_1 wrist_2 wrist_3; do
  joints="${joints:+$joints,}\"$joint\":{\"min_rad\":0,\"max_rad\":1,\"peak_radps\":1}"
done
ended() {
  echo "{\"op\":\"ended\",\"id\":$running,\"outcome\":\"$1\"}"
  running=null rest=true
}
echo "A line that is not JSON harms nothing."
while read -r line; do
  id=${line#*\"id\":} look=${line#*\"look\":}
  case $line in
    *'"op":"look"'*)
      echo "{\"op\":\"state\",\"look\":${look%%[!0-9]*},\"at_rest\":$rest,\"running\":$running,\"simulated\":true,\"readings\":{\"tool\":[$tool],\"grip\":\"$grip\",\"pid\":$$}}" ;;
    *'"op":"rehearse"'*)
      echo "{\"op\":\"rehearsed\",\"id\":${id%%,*},\"rehearsal\":{\"end\":[0.4,0,0.4],\"duration_s\":1,\"clearance_m\":0.1,\"closest\":[\"a\",\"b\"],\"joints\":{$joints}}}" ;;
    *'"op":"run"'*)
      running=${id%%,*} rest=false
      case $line in
        *'"payload_kg":1.5'*) ;;
        *'"payload_kg":2.5'*) ended SUCCEEDED ;;
        *'"payload_kg":3.5'*) deaf=yes ;;
        *) tool=0.4,0,0.4 grip=shut && ended SUCCEEDED ;;
      esac ;;
    *'"op":"stop"'*)
      if [ "$running" != null ] && [ -z "$deaf" ]; then ended CANCELLED; fi ;;
  esac
done
