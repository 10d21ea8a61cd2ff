# The reader of safetensors files and their indexes.
fuzz(safetensors test/safetensors/fuzz.cpp -O0 test/safetensors/files
     -max_total_time=4 -max_len=512 -malloc_limit_mb=64)

# A real model, as Hugging Face's cache holds it.
check(llm_with_smollm2 2 "
  SAMEBITS_SMOLLM2=$(${root}/build/venv/bin/python -c 'import huggingface_hub as hub
print(hub.snapshot_download(\"HuggingFaceTB/SmolLM2-135M\", allow_patterns=[\"*.json\", \"*.safetensors\"]))')
  export SAMEBITS_SMOLLM2
  ${built}/test_llm --no-skip '--test-case=llm with SmolLM2' | tee smollm2.txt
  grep -Eq 'test cases: +1 \\| +1 passed' smollm2.txt")
