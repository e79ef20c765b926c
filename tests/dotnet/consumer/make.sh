#!/usr/bin/env bash
# make.sh FEED ARTIFACTS: builds the guide's code, the samples and typed/ as a user would, in a new project outside the
# checkout that gets Cubind from the folder FEED. Leaves in ARTIFACTS/consumer a .NET 8 build, a NativeAOT
# one, and what the guide says that they print.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../../scripts/common.sh"
feed=$(realpath "$1") output=$2/consumer packages=$2/consumer-packages

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
# The compilers that NuGet fetched are kept, but not an earlier Cubind of the same version.
rm -rf "$output" "$packages/cubind"
mkdir -p "$output"

cd "$project"
cp "$root"/samples/csharp/*.cs "$root/tests/dotnet/consumer/Layouts.cs" .
cp -r "$root/samples/kernels" "$root/tests/dotnet/consumer/typed" .
sed s/MyApp.Nvrtc/MyApp.Nvcc/ typed/TypedStandard.cs >typed/TypedStandardNvcc.cs
awk -v expected="$output/expected.txt" -f "$root/tests/dotnet/consumer/guide.awk" "$root/docs/guide/csharp.md"
cat >Consumer.csproj <<PROJECT
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>\$(Framework)</TargetFramework>
    <DisableTransitiveFrameworkReferenceDownloads>true</DisableTransitiveFrameworkReferenceDownloads>
    <AllowUnsafeBlocks>true</AllowUnsafeBlocks>
    <Nullable>enable</Nullable>
    <ImplicitUsings>enable</ImplicitUsings>
    <InvariantGlobalization>true</InvariantGlobalization>
    <TreatWarningsAsErrors>true</TreatWarningsAsErrors>
    <RootNamespace>MyApp</RootNamespace>
    <CudaTargets>sm_75;sm_80;sm_90;compute_90;host</CudaTargets>
    <NuGetAudit>false</NuGetAudit>
    <RestoreAdditionalProjectSources>$feed</RestoreAdditionalProjectSources>
    <RestorePackagesPath>$packages</RestorePackagesPath>
  </PropertyGroup>
  <ItemGroup>
    <PackageReference Include="Cubind" Version="$(basename "$feed"/Cubind.*.nupkg .nupkg | cut -d. -f2-)" />
    <None Update="**/*.cu" CopyToOutputDirectory="PreserveNewest" />
    <CudaKernel Include="kernels/*.cu" />
    <CudaKernel Include="typed/layouts.cu" IncludeDirectories="typed/include" Defines="UNUSED;WEIGHT=40 + 2" Types="Empty" />
    <CudaKernel Include="typed/rare.cu" Targets="sm_90" />
    <CudaKernel Include="typed/standard.cu" Namespace="MyApp.Nvrtc" Targets="compute_75;host" Compiler="nvrtc" />
    <CudaKernel Include="typed/standard.cu" Namespace="MyApp.Nvcc" Targets="compute_75;host" Compiler="nvcc" />
    <CudaKernel Include="typed/names.cu" IncludeDirectories="typed/include" LinkedWith="typed/twice.cu"
                Names="scale&lt;int&gt;" Types="Unused;Tuned" Namespace="Awkward.namespace" ClassName="Oddities"
                Targets="sm_75;sm_80;sm_90;sm_100;sm_120;host" />
  </ItemGroup>
$(cat guide.xml)
</Project>
PROJECT

# Self-contained, so that the oldest supported runtime is tested too: its reflection differs from the newest's.
quietly dotnet build --output "$output/managed" --use-current-runtime --self-contained -p:Framework=net8.0
for library in "$packages"/cubind/*/runtimes/linux-x64/native/*; do
  name=$(basename "${library%%.so*}")
  case $name in
    libcubind) licence=LICENSE ;;
    libz) licence=licenses/zlib.txt ;;
    libzstd) licence=licenses/zstd.txt ;;
    *) licence=licenses/$name.txt ;;
  esac
  [[ -s ${library%/runtimes/*}/$licence ]] || die "the package has $name but not its licence, $licence"
done
for licence in cli11 nlohmann_json utfcpp; do
  [[ -s $(echo "$packages"/cubind/*/licenses/$licence.txt) ]] || die "the package lacks the licence of $licence"
done
quietly dotnet publish --output "$output/native" --use-current-runtime -p:Framework=net10.0 \
  -p:PublishAot=true -p:CppCompilerAndLinker="$CC" -p:ObjCopyName="${CC%gcc}objcopy" -p:TrimmerSingleWarn=false
rm "$output"/native/*.dbg
