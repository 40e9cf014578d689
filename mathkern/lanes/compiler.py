"""From LLVM IR to machine code."""

from llvmlite import binding, ir

from mathkern.target import Target


def target_machine(target: Target) -> binding.TargetMachine:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.initialize_native_asmparser()
    # Intel's tuning would otherwise split each 512-bit operation in two.
    features = target.features + (",-prefer-256-bit" if target.has_avx512 else "")
    return binding.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu,
        features=features,
        opt=3,
        reloc="default" if target.is_gpu else "pic",
        codemodel="default" if target.is_gpu else "small",
    )


def optimize(module: ir.Module, machine: binding.TargetMachine) -> binding.ModuleRef:
    """Clean the module up. Its vectors and its unrolling are already as they should be."""
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False
    tuning.loop_unrolling = tuning.loop_interleaving = False
    passes = binding.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(parsed, passes)
    return parsed


def object_code(module: ir.Module, target: Target) -> bytes:
    machine = target_machine(target)
    return bytes(machine.emit_object(optimize(module, machine)))


def assembly(module: ir.Module, target: Target) -> str:
    machine = target_machine(target)
    return str(machine.emit_assembly(optimize(module, machine)))
