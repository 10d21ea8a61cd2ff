# Usage: bash device.sh TRAIN_LSTM. The exit status is 77 if there is no device.
source "$(dirname "$0")/common.sh"
train=$1
cd "$scratch"

if ! "$train" --device gpu --steps 0 > out 2>&1; then
  grep "there is no CUDA device" out && exit 77
  fail "$(cat out)"
fi
bash "$here/digests.sh" --quick "$train" --device gpu

# From the host to the device and back.
digest "$train" --steps 1 --checkpoint run.npz > /dev/null
digest "$train" --steps 2 --checkpoint run.npz --resume --device gpu > /dev/null
gives "$(pinned --steps 3)" "$train" --steps 3 --resume run.npz
